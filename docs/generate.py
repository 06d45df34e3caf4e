"""Bring up to date all that the program itself writes: the reference, the examples' output, the completions.

Run `python docs/generate.py` after changing an option or any output. The tests fail until you do.
"""

import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path

from bayescli.cli.help import help_text
from bayescli.cli.tree import TREE

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
COMPLETIONS = {"bash": "bayes.bash", "zsh": "_bayes", "fish": "bayes.fish"}
_SESSION = re.compile(r"(?<=```console\n).*?(?=```)", re.DOTALL)


def run(script, folder):
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    environment = os.environ | {"PATH": path, "COLUMNS": "96", "PYTHONUTF8": "1"}
    options = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    return subprocess.run(["bash", "-c", script], cwd=folder, env=environment, encoding="utf-8", **options).stdout


def with_fresh_output(page):
    """Run each `$ command` of a page, in turn and in one empty folder, and put its output below it."""
    with tempfile.TemporaryDirectory() as folder:
        (Path(folder) / "examples").symlink_to(ROOT / "examples")

        def session(match):
            commands = re.findall(r"^\$ ((?:.*\\\n)*.*)\n", match[0], re.MULTILINE)
            text = "".join(f"$ {command}\n{run(command, folder)}" for command in commands)
            return re.sub(r" +\n", "\n", text)

        return _SESSION.sub(session, page)


def reference():
    title = "# Reference\n\nEvery command's `--help`. `python docs/generate.py` writes this page.\n"
    sections = (f"\n## {f'bayes {path}'.strip()}\n\n```text\n{help_text(path, 100)}```\n" for path in ["", *TREE])
    return title + "".join(sections)


if __name__ == "__main__":
    for page in PAGES:
        page.write_text(with_fresh_output(page.read_text(encoding="utf-8")), encoding="utf-8")
    (ROOT / "docs/reference.md").write_text(reference(), encoding="utf-8")
    for shell, name in COMPLETIONS.items():
        (ROOT / "completions" / name).write_text(run(f"bayes completion {shell}", ROOT), encoding="utf-8")
    run("bayes update beta 3/10 --prior 5,5 --plot-file docs/update.png", ROOT)
