"""A repository's settings for work with its forge, a section to a page."""

from runs.repos.automation.conventions import Conventions
from runs.repos.automation.coordination import Coordination
from runs.repos.automation.forge_tools import ForgeTools
from runs.repos.automation.memory import Memory
from runs.repos.automation.pulls import PullRules
from runs.repos.automation.roles import Roles
from runs.repos.automation.search import Search
from runs.repos.automation.section import Section
from runs.repos.automation.triggers import Triggers

SECTIONS: tuple[type[Section], ...] = (
    Triggers,
    Roles,
    Conventions,
    PullRules,
    Coordination,
    ForgeTools,
    Memory,
    Search,
)
