import json
import os
from contextlib import asynccontextmanager

import httpx2
import pytest
from mcp import Client
from mcp.client.streamable_http import streamable_http_client

pytestmark = pytest.mark.anyio


@asynccontextmanager
async def connect(**options):
    headers = {"authorization": f"Bearer {os.environ['CLIENT_KEY']}"}
    async with httpx2.AsyncClient(headers=headers, timeout=60) as http:
        transport = streamable_http_client(f"{os.environ['HOLDPOINT_URL']}/mcp", http_client=http)
        async with Client(transport, **options) as client:
            yield client


@pytest.mark.parametrize("mode", ["auto", "legacy"])
async def test_lists_the_tools_with_or_without_a_handshake(mode):
    async with connect(mode=mode) as client:
        tools = {tool.name: tool for tool in (await client.list_tools()).tools}
    assert set(tools) == {"pay", "check_call"}
    assert tools["pay"].input_schema["required"] == ["amount"]


async def test_says_that_a_repeat_was_not_done_again():
    async with connect() as client:
        first = await client.call_tool("pay", {"amount": 5})
        again = await client.call_tool("pay", {"amount": 5})
    assert json.loads(first.content[0].text) == {"receipt": "R-5"}
    assert again.structured_content["isRepeat"] is True


async def test_repeats_a_call_that_has_a_key_of_its_own():
    async with connect() as client:
        for key in ["a", "b", "b"]:
            result = await client.call_tool("pay", {"amount": 7}, meta={"holdpoint/idempotencyKey": key})
            assert not result.is_error


@pytest.mark.parametrize(("amount", "code"), [(4, "DECLINED"), ("five", "INVALID_ARGUMENTS")])
async def test_gives_an_error_with_its_code(amount, code):
    async with connect() as client:
        result = await client.call_tool("pay", {"amount": amount})
    assert result.is_error and code in result.content[0].text


async def test_is_pending_until_a_person_approves(approve):
    async with connect() as client:
        pending = (await client.call_tool("pay", {"amount": 500})).structured_content
        assert pending["status"] == "pending"
        approve(pending["runId"])
        checked = (await client.call_tool("check_call", {"runId": pending["runId"]})).structured_content
    assert (checked["status"], checked["result"]) == ("succeeded", {"receipt": "R-500"})
