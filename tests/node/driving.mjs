// Lets a test drive a stock client: a JSON command on each line in, and a JSON reply on each line out.
import { createInterface } from "node:readline";

export async function obey(commands) {
  for await (const line of createInterface({ input: process.stdin })) {
    const { name, ...options } = JSON.parse(line);
    let reply;
    try {
      reply = { value: (await commands[name](options)) ?? null };
    } catch (error) {
      reply = { threw: String(error?.stack ?? error) };
    }
    process.stdout.write(JSON.stringify(reply) + "\n");
  }
}

export async function until(condition) {
  const deadline = Date.now() + 45_000;
  while (!condition()) {
    if (Date.now() > deadline) throw new Error("The condition never held.");
    await new Promise((resolve) => setTimeout(resolve, 5));
  }
}
