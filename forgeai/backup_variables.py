"""Backups and retention."""

from pathlib import Path

from pydantic import BaseModel, Field, field_validator

MOST_DAYS = 36_500


class BackupVariables(BaseModel):
    backup_dir: Path | None = None
    keep_upgrade_backups: int = Field(default=3, ge=1, le=1000)
    # 0 keeps them for good.
    keep_transcripts_days: int = Field(default=0, ge=0, le=MOST_DAYS)
    keep_git_stores_days: int = Field(default=30, ge=0, le=MOST_DAYS)

    @field_validator("backup_dir")
    @classmethod
    def check_backup_dir(cls, folder: Path) -> Path:
        if not folder.is_absolute():
            raise ValueError("is relative; give the folder's full path")
        return folder
