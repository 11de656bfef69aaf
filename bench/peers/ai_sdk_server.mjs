// The Vercel AI SDK on Node's own HTTP server. Arguments: the folder of its packages, and a port.
import { createServer } from "node:http";
import { createRequire } from "node:module";
import { json } from "node:stream/consumers";

const [folder, port] = process.argv.slice(2);
const load = (name) => import(createRequire(`${folder}/`).resolve(name));
const { convertToModelMessages, streamText } = await load("ai");
const { createOpenAICompatible } = await load("@ai-sdk/openai-compatible");
const provider = createOpenAICompatible({ name: "scripted", baseURL: process.env.OPENAI_BASE_URL });

createServer(async (request, response) => {
  if (request.method !== "POST") return response.end();
  const messages = await convertToModelMessages((await json(request)).messages);
  streamText({ model: provider("scripted"), messages }).pipeUIMessageStreamToResponse(response);
}).listen({ port: Number(port), host: "127.0.0.1", backlog: 2048 });
