import os
import uuid

import pytest
from httpx import HTTPStatusError
from langgraph_sdk import get_client, get_sync_client
from langgraph_sdk.errors import NotFoundError

URL = f"{os.environ['HOLDPOINT_URL']}/langgraph"
client = get_sync_client(url=URL, api_key=os.environ["CLIENT_KEY"])
staff = get_sync_client(url=URL, api_key=os.environ["ADMIN_KEY"])


@pytest.fixture
def thread():
    return client.threads.create()["thread_id"]


def saying(text):
    return {"messages": [{"role": "user", "content": text}]}


def test_shows_agents_as_assistants():
    [found] = client.assistants.search(graph_id="counts")
    assert client.assistants.get(found["assistant_id"])["graph_id"] == "counts"
    assert {"one", "two"} <= {node["id"] for node in client.assistants.get_graph("counts")["nodes"]}
    page = client.assistants.search(limit=2, response_format="object")
    assert len(page["assistants"]) == 2 and page["next"]


def test_makes_finds_changes_and_deletes_a_thread():
    own = str(uuid.uuid4())
    client.threads.create(thread_id=own, metadata={"shop": own})
    assert client.threads.create(thread_id=own, if_exists="do_nothing")["metadata"]["shop"] == own
    assert client.threads.update(own, metadata={"tier": "gold"})["metadata"]["tier"] == "gold"
    client.threads.update(own, metadata={"tier": "iron"}, return_minimal=True)
    assert [each["metadata"]["tier"] for each in client.threads.search(metadata={"shop": own})] == ["iron"]
    staff.threads.delete(own)
    with pytest.raises(NotFoundError):
        client.threads.get(own)


def test_waits_for_a_run_with_a_thread_or_without(thread):
    created = []
    assert client.runs.wait(thread, "counts", input={"n": 1}, on_run_created=created.append)["n"] == 20
    assert client.runs.get(thread, created[0]["run_id"])["status"] == "success"
    assert client.runs.wait(None, "counts", input={"n": 2})["n"] == 30


def test_creates_lists_and_joins_a_run(thread):
    run_id = client.runs.create(thread, "counts", input={"n": 1}, metadata={"from": "python"})["run_id"]
    assert client.runs.join(thread, run_id)["n"] == 20
    assert [run["run_id"] for run in client.runs.list(thread, status="success")] == [run_id]
    updates = [part.data for part in client.runs.join_stream(thread, run_id, stream_mode="updates")]
    assert {"two": {"n": 20}} in updates
    assert any(part.event == "values" for part in client.runs.join_stream(thread, run_id))


def test_reads_and_updates_the_state_and_its_history(thread):
    client.runs.wait(thread, "counts", input={"n": 1})
    last, earlier = client.threads.get_history(thread, limit=2)
    assert (last["values"]["n"], earlier["next"]) == (20, ["two"])
    assert client.threads.get_state(thread, checkpoint=earlier["checkpoint"])["values"]["n"] == 2
    assert client.threads.get_state(thread, checkpoint_id=earlier["checkpoint"]["checkpoint_id"])["values"]["n"] == 2
    assert client.threads.get_history(thread, before=last["checkpoint"], limit=1) == [earlier]
    client.threads.update_state(thread, {"n": 7})
    assert client.threads.get_state(thread)["values"]["n"] == 7


def test_streams_tokens_that_join_up_to_the_message(thread):
    parts = list(client.runs.stream(thread, "chat", input=saying("Hello"), stream_mode=["messages-tuple", "values"]))
    assert "".join(part.data[0]["content"] for part in parts if part.event == "messages") == "I hear you well."
    assert [part for part in parts if part.event == "values"][-1].data["messages"][-1]["content"] == "I hear you well."


@pytest.mark.anyio
async def test_streams_to_the_asynchronous_client_in_its_typed_form():
    async with get_client(url=URL, api_key=os.environ["CLIENT_KEY"]) as asynchronous:
        stream = asynchronous.runs.stream(None, "counts", input={"n": 1}, stream_mode="updates", version="v2")
        updates = [part["data"] async for part in stream if part["type"] == "updates"]
    assert updates == [{"one": {"n": 2}}, {"two": {"n": 20}}]


def test_resumes_an_interrupt(thread):
    assert client.runs.wait(thread, "asks", input={})["__interrupt__"][0]["value"] == "Sure?"
    assert client.threads.get(thread)["status"] == "interrupted"
    assert client.runs.wait(thread, "asks", command={"resume": "Yes"})["log"] == ["Yes"]


def test_cannot_approve_and_goes_on_when_staff_have(thread, approve):
    [notice] = client.runs.wait(thread, "chat", input=saying("pay"))["__interrupt__"]
    with pytest.raises(HTTPStatusError, match="APPROVAL_PENDING"):
        client.runs.wait(thread, "chat", command={"resume": True})
    approve(notice["value"]["run_id"])
    assert client.runs.join(thread, notice["value"]["run_id"])["messages"][-1]["content"] == "It is paid."


def test_cancels_a_run(thread):
    run_id = client.runs.create(thread, "sleeps", input={})["run_id"]
    client.runs.cancel(thread, run_id, wait=True)
    assert client.runs.get(thread, run_id)["status"] == "interrupted"


def test_raises_a_failure_and_names_an_option_that_is_refused(thread):
    with pytest.raises(Exception, match="INTERNAL error"):
        client.runs.wait(thread, "fails", input={})
    with pytest.raises(HTTPStatusError, match="interrupt_before"):
        client.runs.wait(None, "counts", input={}, interrupt_before=["one"])
