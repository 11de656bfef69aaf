// The stock AG-UI client, which checks every event against its schema and its rules of order.
import { HttpAgent } from "@ag-ui/client";
import { obey, until } from "./driving.mjs";

let agent, events, running, warnings;
console.warn = (...words) => warnings.push(words.join(" "));

const commands = {
  open({ url, thread, headers }) {
    agent = new HttpAgent({ url, threadId: thread, headers });
  },
  start({ messages, say, ...parameters }) {
    if (messages) agent.setMessages(messages);
    if (say) agent.addMessage({ id: crypto.randomUUID(), role: "user", content: say });
    [events, warnings] = [[], []];
    running = agent
      .runAgent(parameters, { onEvent: ({ event }) => void events.push(event) })
      .then(() => null, String);
  },
  shows: ({ text }) => until(() => JSON.stringify(agent.messages).includes(text)),
  stop: () => agent.abortRun(),
  async finish() {
    const rejection = await running;
    return { events, messages: agent.messages, rejection, warnings };
  },
  run(options) {
    commands.start(options);
    return commands.finish();
  },
};
await obey(commands);
