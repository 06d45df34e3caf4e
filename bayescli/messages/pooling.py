"""What is said about priors that are learned from groups."""

TOO_FEW_GROUPS = "a prior is learned from two groups or more; label the data, or give --by or --each-row"
NO_MIXED_GROUP = "no group has more than one category, so neither an empirical nor a hierarchical prior exists"

ALIKE = "the groups differ no more than chance would make them"
ONE_SIDED = "no group has both successes and failures"
NO_EVENTS = "no group has any events"
EVENTS_IN_ONE_GROUP = "fewer than two groups have any events"

LONG_TAIL = "The data never rule out that the groups are all alike, so read prior_strength by its median."
NO_EVIDENCE = "log_evidence is undefined, because the prior on the strength is improper."
SHARED_DIAGNOSTICS = "A share's diagnostics are those of its prior mean, over which it is averaged."
NO_JOINT_MODE = "The joint mode, map, is not computed under a hierarchical prior."


def never_occurs(category: str) -> str:
    return f"the category '{category}' never occurs"


def no_maximum(cause: str) -> str:
    return f"the marginal likelihood has no finite maximum, because {cause}; use `bayes update --prior hierarchical`"


def nothing_to_learn(cause: str) -> str:
    return f"the marginal likelihood has no finite maximum, and no hierarchical answer: {cause}"


def improper_hierarchy(cause: str) -> str:
    return f"the hierarchical posterior is improper: {cause}; give a fixed prior"
