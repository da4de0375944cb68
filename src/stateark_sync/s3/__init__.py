"""A mirror in S3-compatible storage."""

from stateark_sync.s3.backend import S3Backend

__all__ = ["S3Backend"]
