"""The stages of a fit on files, Dask or a GPU: seed and search on a sample, then refine on all."""

from dataclasses import replace

import numpy as np

from kentron.assign.assigner import Assigning
from kentron.kernels.arrays import Doubles
from kentron.parts.rows import PartedRows
from kentron.refine.lloyd import Lloyd, Run
from kentron.stages import Solution, Stages


class PartedStages(Stages):
    def solve_parts(self, rows: PartedRows) -> Solution:
        options, size = self.options, 0
        seeding = rows.seeding(self.k, options) if self.start is None else None
        if not seeding and (self.start is None or self.effort or options.train_size):
            wanted = max(rows.fewest_sampled, rows.sampled_per_center * self.k)
            size = options.train_size or max(min(wanted, rows.sample_room), 4 * self.k)
        self._phase("reading")
        survey = rows.survey(size, self.rng, digested=self.checkpoint is not None)
        if self.checkpoint:
            self.checkpoint.require_data(survey.digest)
        assigner, centers, tolerance = rows.assigner(survey.frame), self.start, None
        if seeding:
            centers = self._find("seeding", lambda: seeding(self.rng))
        elif sample := survey.sample:
            del survey
            is_final = options.train_size is not None or size >= rows.count
            followed = options.callback if is_final else None
            stages = Stages(
                self.k, self.start, replace(options, callback=followed), self.bar, self.checkpoint
            )
            stages.rng = self.rng
            run = stages._best_run(sample, "on a sample, ").run
            del sample
            if is_final and not run.distinct_rows:
                return self._label(assigner, run)
            centers = self._completed(assigner, run) if run.distinct_rows else run.centers
            if options.tol == "auto":
                tolerance = rows.sampled_tol
        assert centers is not None
        return self._finish(Lloyd(assigner, centers, options.empty), tolerance)

    def _completed(self, assigner: Assigning, run: Run) -> Doubles:
        """For a sample with too few distinct rows: the spare centres go to rows that it missed."""
        found = run.centers[run.weights > 0]
        assigner.start(found)
        missed = assigner.farthest(found, self.k - len(found))
        return np.resize(np.concatenate([found, missed]), (self.k, found.shape[1]))

    def _label(self, assigner: Assigning, run: Run) -> Solution:
        self._phase("labelling")
        assigner.start(run.centers)
        inertia = assigner.inertia(run.centers)
        return Solution(run, assigner.labels, inertia)
