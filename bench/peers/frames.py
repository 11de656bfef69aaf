"""What the hand-written peers share: `/discussion/flux` on FastAPI, with nothing stored."""

import json

from fastapi import FastAPI
from fastapi.responses import StreamingResponse
from pydantic import BaseModel


class Question(BaseModel):
    sessionId: str
    message: str


def app_streaming(texts):
    app = FastAPI()

    @app.post("/discussion/flux")
    async def flux(question: Question):
        async def frames():
            async for text in texts(question.message):
                if text:
                    yield json.dumps({"type": "text", "text": text}) + "\n"
            yield '{"type": "completed"}\n'

        return StreamingResponse(frames(), media_type="application/x-ndjson")

    return app
