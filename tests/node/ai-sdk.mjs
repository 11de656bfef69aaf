// The chat class under the AI SDK's `useChat`, from the package that the first argument names.
import { obey, until } from "./driving.mjs";

const sdk = await import(process.argv[2]);
let chat, running, data, finishReason, clientCalls, lastBody, breakConnection;

async function breakableFetch(url, options) {
  lastBody = options.body ?? lastBody;
  const response = await fetch(url, options);
  if (!response.body) return response;
  const pipe = new TransformStream({
    start: (stream) => void (breakConnection = () => stream.error(new TypeError("network error"))),
  });
  return new Response(response.body.pipeThrough(pipe), response);
}

const commands = {
  open({ url, id, headers, messages = [], automatic }) {
    const state = {
      status: "ready",
      messages,
      snapshot: structuredClone,
      pushMessage: (message) => (state.messages = [...state.messages, message]),
      popMessage: () => (state.messages = state.messages.slice(0, -1)),
      replaceMessage: (index, message) => (state.messages = state.messages.with(index, message)),
    };
    chat = new (class extends sdk.AbstractChat {})({
      id,
      state,
      transport: new sdk.DefaultChatTransport({ api: url, headers, fetch: breakableFetch }),
      sendAutomaticallyWhen: automatic && sdk.lastAssistantMessageIsCompleteWithApprovalResponses,
      onData: (part) => void data.push(part),
      onToolCall: ({ toolCall }) => void clientCalls.push(toolCall),
      onFinish: (finished) => void (finishReason = finished.finishReason),
    });
  },
  start({ method = "sendMessage", ...argument }) {
    [data, clientCalls, finishReason] = [[], [], null];
    running = chat[method](Object.keys(argument).length ? argument : undefined);
  },
  decide: (response) => chat.addToolApprovalResponse(response),
  shows: ({ text }) => until(() => JSON.stringify(chat.messages).includes(text)),
  stop: () => chat.stop(),
  disconnect: () => breakConnection(),
  async finish() {
    await running;
    const { status, messages, error } = chat;
    const sent = JSON.parse(lastBody ?? "null");
    return { status, messages, error: error?.message ?? null, data, finishReason, clientCalls, sent };
  },
  run(options) {
    commands.start(options);
    return commands.finish();
  },
};
await obey(commands);
