"""The three backends pass the suite that backend authors get."""

import os

import pytest

from stateark_core.testing import MirrorContract
from stateark_sync.folder import FolderBackend
from stateark_sync.s3 import S3Backend
from stateark_sync.supabase.backend import SupabaseBackend


class TestFolder(MirrorContract):
    backend_class = FolderBackend


class TestFolderWithoutLinks(TestFolder):
    @pytest.fixture(autouse=True)
    def no_links(self, monkeypatch):
        def refuse(*_, **__):
            raise PermissionError

        monkeypatch.setattr(os, "link", refuse)


class TestS3(MirrorContract):
    backend_class = S3Backend

    @pytest.fixture
    def mirror_variables(self, s3):
        return s3.new_mirror()


class TestSupabase(MirrorContract):
    backend_class = SupabaseBackend

    @pytest.fixture
    def mirror_variables(self, supabase):
        return supabase.new_mirror()
