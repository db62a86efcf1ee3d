from pydantic import Field, field_validator

from runs.repos.automation.section import Line, Section


def plain_login(login: str) -> str:
    return login.strip().removeprefix("@").lower()


class Triggers(Section):
    name = "triggers"
    heading = "Triggers"
    about = "How people start runs from the forge."

    enabled: bool = Field(default=False, title="Labels and comments start runs")
    label: Line = Field(
        default="forgeai",
        title="Label that starts a run",
        description="@forgeai in a comment or a new issue starts one too. Leave this empty for that alone.",
    )
    owner: Line = Field(
        default="",
        title="Owner of these runs",
        description="The ForgeAI user whose budget pays. Leave it empty to admit only the people below.",
    )
    users: tuple[Line, ...] = Field(
        default=(),
        max_length=500,
        title="People who own their runs",
        description="One a line, as LOGIN = USER: their login on the forge, then their name in ForgeAI.",
    )
    writers: tuple[Line, ...] = Field(
        default=(),
        max_length=500,
        title="People with write access",
        description="Their logins, one a line. Counts only where the token may not ask the forge.",
    )
    bots: tuple[Line, ...] = Field(
        default=(),
        max_length=50,
        title="Bots that may start runs",
        description="Their logins, one a line, such as triage[bot]. Other bots are ignored.",
    )
    polling: bool = Field(
        default=False,
        title="Poll the forge every minute",
        description="For a console that the forge cannot reach. It also catches what a webhook missed.",
    )
    status: bool = Field(
        default=True,
        title="Show each run's status on its issue",
        description="One comment that is kept up to date, reactions, and labels for a wait or a failure.",
    )

    @field_validator("users")
    @classmethod
    def check_users(cls, lines: tuple[str, ...]) -> tuple[str, ...]:
        logins = set()
        for line in lines:
            login, _, user = line.partition("=")
            if not plain_login(login) or len(user.split()) != 1:
                raise ValueError(f"Write '{line}' as LOGIN = USER")
            if plain_login(login) in logins:
                raise ValueError(f"{login.strip()} stands twice. Keep one line")
            logins.add(plain_login(login))
        return lines

    def user_of(self, login: str) -> str:
        pairs = (line.partition("=") for line in self.users)
        return next((user.strip() for known, _, user in pairs if plain_login(known) == login.lower()), "")

    def lists_bot(self, login: str) -> bool:
        return login.lower() in map(plain_login, self.bots)
