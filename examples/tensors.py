"""Cluster two discs of points as PyTorch tensors, and read the one-hot memberships."""

import matplotlib.pyplot as plt
import torch

import kentron

torch.manual_seed(0)
device = "cuda" if torch.cuda.is_available() else "cpu"


def disc(middle, radius, count):
    offsets = torch.polar(radius * torch.rand(count).sqrt(), 2 * torch.pi * torch.rand(count))
    return torch.tensor(middle) + torch.view_as_real(offsets)


points = torch.cat([disc((10, 25), 15, 20), disc((0, 10), 15, 30)]).to(device)
result = kentron.fit(points, 2, init="box")

memberships = result.memberships().to_dense()  # a tensor on the same device
print(memberships.T.int())
print("The members' means:", memberships.T @ points / memberships.sum(dim=0)[:, None])
print("The centres:", result.centers)

result.plot(points).set(xlabel="x", ylabel="y")
plt.savefig("tensors.png", bbox_inches="tight")
