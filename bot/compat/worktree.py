"""The first release's work tree, with the moves that its picks made."""

from bot.base.errors import BotError
from bot.git.checkout import Checkout


class WorkTree(Checkout):
    def advance(self, old: str, new: str) -> None:
        self.move_files(old, new)
        try:
            self.move_head(old, new)
        except BotError:
            self.move_files(new, old)
            raise

    def move_head(self, old: str, new: str) -> None:
        self.run("update-ref", "-m", "backport-bot pick", "HEAD", new, old)

    def cherry_pick(self, commit: str) -> None:
        self.run("cherry-pick", "--keep-redundant-commits", "--cleanup=whitespace", commit, ok=(0, 1))

    def go_back(self, commit: str, *, discard_staged: bool) -> None:
        self.run("reset", "--quiet", "--merge" if discard_staged else "--keep", commit, "--")
