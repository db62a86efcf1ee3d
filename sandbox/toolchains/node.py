"""Node projects, with npm, pnpm or Yarn."""

import json
import re
from collections.abc import Sequence
from typing import TYPE_CHECKING

from sandbox.scripts import BUILD, TEST, Plan, Step
from sandbox.settings import ProjectSettings
from sandbox.toolchains import node_changes
from sandbox.toolchains.base import ChangePlans, Recipe
from sandbox.toolchains.kit import describe_selection, guest_files, guest_step
from sandbox.toolchains.node_manifests import LOCKS, NodeManifests, grouped
from sandbox.toolchains.node_members import Members
from sandbox.toolchains.node_runners import find_runner
from sandbox.toolchains.shell import recipe_for

if TYPE_CHECKING:
    from sandbox.workspace import Snapshot

# With a lock file, and without.
_INSTALL = {
    "npm": ("npm ci", "npm install"),
    "pnpm": ("pnpm install --frozen-lockfile", "pnpm install --no-frozen-lockfile"),
    "yarn": ("yarn install --frozen-lockfile", "yarn install"),
    "berry": ("yarn install --immutable", "yarn install --no-immutable"),
}
_VARIABLES = {
    "PATH": "$FORGEAI_PROJECT/node_modules/.bin:$FORGEAI_ROOT/node_modules/.bin:"
    "$FORGEAI_ENV/tools/node_modules/.bin:$PATH",
    "CI": "true",
    "NO_COLOR": "1",
    "HUSKY": "0",
    "npm_config_audit": "false",
    "npm_config_fund": "false",
    "npm_config_install_links": "false",
    "npm_config_update_notifier": "false",
    "npm_config_manage_package_manager_versions": "false",
    "npm_config_verify_deps_before_run": "false",
    # Addons compile against the image's own headers, which node-gyp would otherwise download.
    "npm_config_nodedir": '$(node=$(command -v node); echo "${node%/bin/node}")',
    "YARN_NODE_LINKER": "node-modules",
    "YARN_ENABLE_TELEMETRY": "false",
    # Anywhere else it would count as made from the base's code, and tie the environment to one tree.
    "YARN_INSTALL_STATE_PATH": "$FORGEAI_PROJECT/node_modules/.yarn-install-state.gz",
}
# The environment's temporary folder is on disk, and is emptied after the install.
_CACHES = {
    "npm_config_cache": "$FORGEAI_ENV/tmp/npm",
    "npm_config_store_dir": "$FORGEAI_ENV/tmp/pnpm",
    "YARN_GLOBAL_FOLDER": "$FORGEAI_ENV/tmp/yarn",
    "XDG_CACHE_HOME": "$FORGEAI_ENV/tmp/cache",
}
_OFFLINE = {"npm_config_offline": "true", "YARN_ENABLE_NETWORK": "false"}


class NodeToolchain:
    def detect(
        self, base: "Snapshot", project: ProjectSettings, version_tag: tuple[str, int] | None
    ) -> Recipe | None:
        manifests = NodeManifests(base)
        if not manifests.has_tests and not project.test_command:
            return None
        manager, package = manifests.manager()
        command = project.test_command or f"{'yarn' if manager == 'berry' else manager} test"
        members = Members(base, project.folder)
        builds, script, after = [*members.build_scripts(), *manifests.build_scripts()], command, ""
        called = re.fullmatch(r"(?:npm|pnpm|yarn) (?:run )?([\w:.-]+)", command)
        if called and (name := called[1]) in manifests.scripts:
            builds.append(manifests.expanded(manifests.scripts.get(f"pre{name}", "")))
            script, after = manifests.scripts[name], manifests.scripts.get(f"post{name}", "")
        script = manifests.expanded(script)
        locked = any(name in base.files for name in LOCKS[manager])
        details = {
            "manager": manager,
            "manager_package": package,
            "yarn_release": manifests.yarn_release(),
            "members": json.dumps(members.folders),
            "build": " && ".join(map(grouped, filter(None, builds))),
            "script": script,
            "after": manifests.expanded(after),
        }
        return recipe_for(
            "node",
            base,
            project,
            test=command,
            install=_INSTALL[manager][not locked] if manifests.has_dependencies else "",
            report="jest" if find_runner(script) else "exit_code",
            image=manifests.image_need(),
        ).model_copy(update={"details": details})

    def install_plan(self, recipe: Recipe, *, network: bool) -> Plan:
        steps = (
            guest_step("manager", "node", "get_manager"),
            Step("install", recipe.install_command),
            guest_step("links", "node", "link_folders"),
            guest_step("versions", "node", "record_versions"),
        )
        variables = _VARIABLES | _CACHES | ({} if network else _OFFLINE)
        return Plan(
            steps, guest_files("node.sh", "node_links.cjs", "node_versions.cjs"), variables, _values(recipe)
        )

    def test_plan(self, recipe: Recipe, selectors: Sequence[str]) -> Plan:
        details = recipe.details
        runner = find_runner(details["script"]) if recipe.report == "jest" else None
        script = runner.command(selectors) if runner else details["script"]
        if details["after"] and not selectors:
            script = f"(\n{script}\n) && {grouped(details['after'])}"
        build = (Step(BUILD, details["build"]),) if details["build"] else ()
        steps = (*build, guest_step(TEST, "node", script))
        return Plan(
            steps, guest_files("node.sh", "node_reporter.mjs"), _VARIABLES | _OFFLINE, _values(recipe)
        )

    def describe_test(self, recipe: Recipe, selectors: Sequence[str]) -> str:
        return describe_selection(recipe, selectors)

    def change_plans(self, recipe: Recipe, base: "Snapshot", tree: "Snapshot") -> ChangePlans | None:
        return node_changes.change_plans(recipe, base, tree, self.install_plan(recipe, network=True))


def _values(recipe: Recipe) -> dict[str, str]:
    return {"FORGEAI_MEMBERS": recipe.details.get("members", "[]")} | {
        f"FORGEAI_{name.upper()}": recipe.details[name]
        for name in ("manager", "manager_package", "yarn_release")
    }
