import os

import httpx
import pytest


@pytest.fixture
def anyio_backend():
    return "asyncio"


@pytest.fixture
def approve():
    """Approves what a run waits for, as staff would."""
    headers = {"authorization": f"Bearer {os.environ['ADMIN_KEY']}"}
    with httpx.Client(base_url=os.environ["HOLDPOINT_URL"], headers=headers) as staff:

        def decide(run_id):
            [approval] = staff.get("/v1/approvals", params={"runId": run_id}).json()["data"]
            staff.post(f"/v1/approvals/{approval['id']}/decisions", json={"decision": "approve"}).raise_for_status()

        yield decide
