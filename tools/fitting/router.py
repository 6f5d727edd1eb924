"""Fits all of the router's models, each on the out-of-fold output of those before it."""

from functools import cache

from corpus import library_ids, repository_folds
from fitting.examples import skill_texts, subject_rows
from fitting.judge_models import fit_judge
from fitting.libraries import FOLDS, fold_of, library_of, subject_trials
from fitting.regression import use
from fitting.skill_models import fit_products, fit_purpose
from fitting.trials import conversation_trials, kind_trials, written_trial
from fitting.work_model import WorkFitter
from singular.search.kinds.purpose import PRODUCT_MODEL, PURPOSE_MODEL
from singular.search.kinds.work import WORK_MODEL


@cache
def _skill_models(data, left_out):
    texts = [text for name, text in skill_texts(data).items() if name not in left_out]
    return {PURPOSE_MODEL.resource: fit_purpose(texts), PRODUCT_MODEL.resource: fit_products(texts)}


def _use_skill_models(data, left_out):
    files = _skill_models(data, left_out)
    for model in (PURPOSE_MODEL, PRODUCT_MODEL):
        use(model, files[model.resource])
    return files


def models_and_trials(data, rows, left_out=frozenset()):
    """The linear models' files, and the trials for the judge. No trial's prompt is known to the model that read it."""
    folds = repository_folds(rows, FOLDS)
    rows = [{**row, "fold": folds[row["repo"]]} for row in rows]
    subjects = [row for name in ("typical", "other", "none") for row in subject_rows(name)]
    work = WorkFitter(data, rows, subjects)
    by_fold = [work.fit(without=fold) for fold in range(FOLDS)]
    trials = []
    # The judge must also see what is inferred of skills that the skill models have never met.
    for library, unseen in (("lifecycle", library_ids(data, "lifecycle")), ("typical", left_out)):
        files = _use_skill_models(data, unseen)
        segment = library_of(data, library_ids(data, library))
        for fold, model in enumerate(by_fold):
            use(WORK_MODEL, model)
            labelled = [row for row in rows if library in row and row["fold"] == fold]
            trials += conversation_trials(data, labelled, library, segment)
    for fold, model in enumerate(by_fold):
        use(WORK_MODEL, model)
        trials += kind_trials(library_ids(data), segment, fold)
    for group, row, segment in subject_trials(data, left_out):
        use(WORK_MODEL, by_fold[fold_of(row)])
        trials.append(written_trial(group, row, segment))
    return {**files, WORK_MODEL.resource: work.fit()}, trials


def fit_router(data, rows, left_out=frozenset()):
    """Each model's file by its resource, fitted on the conversations in `rows` and all skills but `left_out`."""
    files, trials = models_and_trials(data, rows, left_out)
    return {**files, **fit_judge(trials)}
