from runs.automation.models.holds import Hold as Hold
