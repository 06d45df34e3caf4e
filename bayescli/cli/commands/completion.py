from typing import Annotated

from bayescli.cli.declarations import Options
from bayescli.cli.options import arguments


class Completion(Options):
    """Examples:
    bayes completion bash > ~/.local/share/bash-completion/completions/bayes
    bayes completion zsh > "${fpath[1]}/_bayes"
    bayes completion fish > ~/.config/fish/completions/bayes.fish

    The scripts are static, so Tab starts no Python.
    """

    words = ("bash", "zsh", "fish")
    shell: Annotated[str, arguments("SHELL", "bash, zsh or fish.")]
