"""Why Bayes' theorem has no answer."""

NO_PRIOR_MASS = "the priors must add up to a positive, finite number"
IMPOSSIBLE_EVIDENCE = "the evidence is impossible under every hypothesis that has any prior probability"
