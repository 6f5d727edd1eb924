"""Fits the two models of search/kinds/purpose.py, on labelled skills."""

from collections import Counter

import numpy as np
from scipy import sparse

from fitting.examples import label_of, made_up_skills
from fitting.regression import association, design_matrix, logistic, packed
from singular.search.index.profile import purpose_text
from singular.search.kinds import KINDS
from singular.search.kinds.products import product_words
from singular.search.kinds.purpose import product_candidates, purpose_features

PURPOSE_SLOTS, PRODUCT_SLOTS = 12_000, 16_000
# A kind that a skill also suits counts for this much of one that it is made for.
OTHER_KIND = 0.4
# Skills that serve a kind are few, so each counts for more.
SERVING_WEIGHT = 3
# A vendor's name does not tell which of its products is meant.
VENDORS = {"NVIDIA", "Google", "Microsoft", "Apache", "Amazon"}
# A word is an everyday one if, of the skills that are not bound to it, this many and this share write it in lower case.
EVERYDAY_SKILLS, EVERYDAY_SHARE = 3, 0.3


def labelled(texts):
    """The purpose text and label of each skill, made-up ones too, and which ones those are."""
    made_up = list(made_up_skills())
    skills = [(text, label_of(text.name)) for text in texts] + made_up
    is_made_up = np.arange(len(skills)) >= len(skills) - len(made_up)
    return [(purpose_text(text), label) for text, label in skills], is_made_up


def fit_purpose(texts):
    skills, is_made_up = labelled(texts)
    matrix, columns = design_matrix(purpose_features(*text) for text, _ in skills)
    labels = np.array([[(k in label.main) or OTHER_KIND * (k in label.other) for k in KINDS] for _, label in skills])
    weights = np.where(labels == 1, SERVING_WEIGHT, 1.0)
    # Far more of the made-up skills serve a kind. This column, which is not shipped, takes up that difference.
    matrix = sparse.hstack([matrix, 0.3 * is_made_up[:, None]], format="csr")
    penalty = 0.03 / (0.4 + 0.3 * association(matrix, labels, np.ones_like(weights), 8)) ** 2
    return packed(columns, logistic(matrix, labels, weights, penalty), matrix, PURPOSE_SLOTS)


def product_terms(label):
    """The first term of each product that is not its vendor's name."""
    names = ([term for term, word in product_words(f" {name}") if word not in VENDORS] for name in label.products)
    return {terms[0] for terms in names if terms}


def everyday_terms(skills):
    lower, upper = Counter(), Counter()
    for (_, summary, prose), label in skills:
        plain = [word.rstrip(".,") for word in " ".join(f"{summary} {prose[:8000]}".split("`")[::2]).split()]
        found = set(product_words(" ".join(filter(str.isalpha, plain))))
        own = product_terms(label)
        lower.update({term for term, word in found if word.islower()} - own)
        upper.update({term for term, word in found if not word.islower()} - own)
    return {
        term for term, count in lower.items() if count >= max(EVERYDAY_SKILLS, EVERYDAY_SHARE * (count + upper[term]))
    }


def fit_products(texts):
    skills, _ = labelled(texts)
    everyday = everyday_terms(skills)
    rows = [
        (features, (term in product_terms(label), term in everyday))
        for text, label in skills
        for term, (_, features) in product_candidates(*text).items()
    ]
    matrix, columns = design_matrix((features for features, _ in rows), least=1)
    labels = np.array([labels for _, labels in rows], float)
    # Being an everyday word is a fact about the term, so the term's own feature is left free to record it.
    is_term = np.array([[column.startswith(b"=") and b" " not in column] for column in columns])
    penalty = np.hstack([np.where(is_term, 0.3, 0.5), np.where(is_term, 0.01, 20)])
    return packed(columns, logistic(matrix, labels, np.ones_like(labels), penalty, 80), matrix, PRODUCT_SLOTS)
