"""Files, searches and patches at another head. They come from the git store, through the path policy."""

import re
from dataclasses import dataclass, field

from policy import REDACTED, normalize_path, printable_path
from runs.agent.arguments import BadCallError
from runs.agent.toolbox import KEY_LINE
from runs.agent.untrusted import unescape
from runs.automation.forge_tools.arguments import AtAHead, ForgeFiles, ForgeSearchCode
from runs.automation.forge_tools.pages import PAGE_CHARS
from runs.forges.hosted import HostedForge
from runs.forges.records import Pull
from runs.pipeline.context import RunContext
from sandbox.workspace import Workspace, WorkspaceError
from sandbox.workspace.moves import copies_of_withheld

MAX_PATCH_BYTES = 8 * 1024 * 1024
# Encoded, so that no redactor could read it.
BINARY_PATCH = re.compile(r"^GIT binary patch\n(?:(?!diff --git ).*\n)*+", re.MULTILINE)


@dataclass(frozen=True)
class Head:
    commit: str
    # Files that the policy would show by their name, but that are a withheld file moved or copied.
    copies: frozenset[str]


@dataclass
class CodeReader:
    """Each head is fetched once in a stage, so that the pages of one answer fit together."""

    context: RunContext
    forge: HostedForge
    heads: dict[str | int, Head] = field(default_factory=dict)

    def files(self, arguments: ForgeFiles) -> str:
        workspace = self.workspace(arguments)
        if normalize_path(arguments.path) in workspace.store.listing(workspace.tree).folders:
            return workspace.list_directory(arguments.path)
        return workspace.read_file(arguments.path, arguments.offset, None, PAGE_CHARS)

    def search(self, arguments: ForgeSearchCode) -> str:
        found = self.workspace(arguments).grep(unescape(arguments.pattern), arguments.path)
        return KEY_LINE.sub(REDACTED, found)

    def patch(self, pull: Pull, path: str) -> str:
        store, policy, wanted = self.context.store, self.context.policy, normalize_path(path)
        head = self.head(pull.number)
        old, new = store.tree_of(self.fork_point(pull, head)), store.tree_of(head.commit)
        left_out, size = [], 0
        for change in store.changes(old, new):
            is_wanted = not wanted or f"{change.path}/".startswith(f"{wanted}/")
            if is_wanted and policy.can_read(change.path) and change.path not in head.copies:
                size += sum(side.size for side in (change.old, change.new) if side)
            else:
                left_out.append(change)
        if size > MAX_PATCH_BYTES:
            raise WorkspaceError("The files there are too large for a patch. Name a smaller folder or file.")
        old = store.without(old, [change.path for change in left_out if change.old])
        new = store.without(new, [change.path for change in left_out if change.new])
        patch = BINARY_PATCH.sub("A binary file.\n", store.diff(old, new).decode(errors="replace"))
        # A line's leading + would pass for a part of a key.
        lines = (line[:1] + KEY_LINE.sub(REDACTED, line[1:]) for line in patch.split("\n"))
        return "\n".join(lines) or f"It changes nothing that you may read in {printable_path(path)}."

    def fork_point(self, pull: Pull, head: Head) -> str:
        store, base = self.context.store, self.head(pull.base).commit
        # Once it is merged, the base branch holds the head itself.
        if pull.state == "merged" and store.has_commit(pull.base_commit):
            base = pull.base_commit
        if shared := store.merge_base(base, head.commit):
            return shared
        raise BadCallError(f"Pull request #{pull.number} shares no history with its base.")

    def workspace(self, place: AtAHead) -> Workspace:
        store, head = self.context.store, self.head(place.pull or place.branch or "")
        return Workspace(store, store.without(store.tree_of(head.commit), head.copies), self.context.policy)

    def head(self, name: str | int) -> Head:
        """A branch by its name, or a pull request by its number."""
        if name not in self.heads:
            store, policy, remote = self.context.store, self.context.policy, self.forge.remote()
            commit = store.fetch(remote, name) if isinstance(name, str) else store.fetch_pull(remote, name)
            files = self.forge.pulls.files(name) if isinstance(name, int) else []
            moved = {each.path for each in files if each.old_path and not policy.can_read(each.old_path)}
            copies = copies_of_withheld(store, self.context.base_tree, store.tree_of(commit), policy.can_read)
            self.heads[name] = Head(commit, frozenset(copies | moved))
        return self.heads[name]
