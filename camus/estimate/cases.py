"""Run suites, and mark what an estimator would see of each run against truth."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from camus.choose import best_guess, rank_candidates
from camus.contest import Contest
from camus.data import Memo
from camus.errors import CamusError, RunError
from camus.estimate.fitting import Case
from camus.estimate.observe import observe
from camus.estimate.widen import ORIGINAL, REMOVAL, Planned
from camus.evaluate.benchmark import started_task
from camus.evaluate.suite import SuiteTask
from camus.plan import Plan

SAMPLED_CELLS = 1000


def run_cases(tasks: Sequence[tuple[str, Planned]], skipped: list[str]) -> Iterator[Case]:
    """Each task as it is and, as `rank` would meet its candidates, without references. A derived task may fail."""
    for kind, (task, config) in tasks:
        try:
            with started_task(task, config) as (run, truth):
                contest = run.contest
                voters = [
                    replace(candidate, references=(), probabilities=None)
                    for candidate in contest.candidates
                    if candidate.votes
                ]
                blind = replace(contest, references=(), candidates=voters, memo=Memo())
                for own in (contest, blind) if contest.references and kind != REMOVAL else (contest,):
                    if own.candidates:
                        yield marked(own, run.plan, truth, task, kind)
        except CamusError as error:
            if kind == ORIGINAL or isinstance(error, RunError):
                raise
            skipped.append(f"{task.title}: {error}")


def marked(contest: Contest, plan: Plan, truth: np.ndarray, task: SuiteTask, kind: str) -> Case:
    evidence, names = plan.assessor.load()(contest, plan.options_of(plan.assessor)), contest.vocabulary.named
    winner = rank_candidates(contest, contest.candidates, evidence)["candidate"].iloc[0]
    selected = [candidate.name for candidate in contest.candidates].index(winner)
    guess = best_guess(contest, contest.candidates[selected], evidence)
    seen = observe(contest, evidence, contest.candidates[selected], guess, SAMPLED_CELLS)
    taken = task.changes.references.drop_types if kind == REMOVAL and task.changes and task.changes.references else ()
    return Case(
        task=task.title,
        source=str(task.source),
        modality=plan.modality.name,
        kind=kind,
        rejects=plan.modality.rejects_novel,
        seen=seen.sampled(),
        selected=selected,
        accuracy=np.array([np.mean(names(candidate.codes) == truth) for candidate in contest.candidates]),
        right=(names(guess) == truth)[seen.rows],
        novel=~np.isin(truth[seen.rows], contest.vocabulary.names),
        removed=np.isin(truth[seen.rows], taken),
    )
