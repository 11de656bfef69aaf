from inkset import Attachment
from inkset.testing import Call, Failure, Reasoning, ScriptedModel
from tests.agents.chatting import assistant
from tests.support.chats import chat_at


async def test_the_halves_of_a_character_are_one_in_the_answer_and_in_the_next_request(serve):
    with ScriptedModel(["Slow ", "\ud83d", "\udc22", "."], "Yes.") as model:
        async with chat_at(serve(assistant(model))) as chat:
            turn = await chat.ask("Who wins?")
            await chat.ask("Sure?")
    assert turn.answer.text == model.requests[1].messages[1]["content"] == "Slow 🐢."


async def test_a_retry_goes_on_from_the_command_the_reasoning_and_the_result(serve):
    runs = []

    def order():
        runs.append("order")

    with ScriptedModel([Reasoning("Hm."), Call("order")], Failure(400), "Done.") as model:
        url = serve(assistant(model, tools=[order]), commands={"note": runs.append})
        async with chat_at(url) as chat:
            await chat.ask("/note ink")
            turn = await chat.ask("/note ink", parent=None)
    assert (turn.answer.text, runs) == ("Done.", ["ink", "order"])
    assert model.requests[2].messages == model.requests[1].messages


async def test_a_text_file_in_any_encoding_reaches_the_model_as_the_same_text(serve):
    with ScriptedModel("Seen.") as model:
        async with chat_at(serve(assistant(model))) as chat:
            file = Attachment("a.txt", "Grüße\r\nAda\r\n".encode("utf-16"))
            await chat.ask("Read it", attachments=[file])
            await chat.ask("Again")
    assert "Grüße\nAda\n" in model.requests[0].prompt
    assert model.requests[1].messages[0] == model.requests[0].messages[0]
