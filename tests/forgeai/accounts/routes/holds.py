from tests.forgeai.accounts.routes import BACK
from tests.forgeai.accounts.routes.runs import API, PAGE, READ

OVERRIDE = {"POST": ("approver", 409)}

ROUTES = {f"{PAGE}/override-wait": BACK | OVERRIDE, f"{API}/override-wait": OVERRIDE, f"{API}/holds": READ}
