from runs.automation.models.holds import Hold as Hold
from runs.automation.models.memory import Note as Note
from runs.automation.models.overlap import OpenPull as OpenPull
from runs.automation.models.proposals import Proposal as Proposal
from runs.automation.models.triggers import Delivery as Delivery
from runs.automation.models.triggers import Listener as Listener
from runs.automation.models.triggers import Trigger as Trigger
