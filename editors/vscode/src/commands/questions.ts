// Questions that several commands ask.
import type { App } from "../app";
import { isFault } from "../fault";
import type { Choices } from "../protocol";
import { capitalize, confirm, input, type Item, pick } from "../ui";

export function agentItems({ agents }: Choices): Item<string>[] {
  return agents.map((agent, index) => ({ label: agent, description: index === 0 ? "default" : "", value: agent }));
}

export async function pickAgent({ sidecar }: App, repo: string, title: string): Promise<string> {
  return pick(title, "Choose an agent", agentItems(await sidecar.request("listChoices", { repo })));
}

/** The checkout's HEAD is no base at all: only then is the working copy of .tyba/ used. */
export function pickBase({ head, branches }: Choices, title: string): Promise<string | undefined> {
  const others = branches.filter((branch) => branch !== head).map((branch) => ({ label: branch, value: branch }));
  const items = [{ label: head, description: "checked out", value: undefined }, ...others];
  return pick<string | undefined>(title, "Choose a base, or type any branch, tag or commit", items, typedRef);
}

export function typedRef(text: string): Item<string> {
  return { label: text, description: "as typed", value: text };
}

export function required(title: string, prompt: string, value?: string): Promise<string> {
  return input(title, prompt, { value, validateInput: (text) => (text.trim() ? undefined : "This cannot be empty.") });
}

export async function askTask(title: string): Promise<{ prompt: string; check: string }> {
  return {
    prompt: await required(title, "What should the agent do?"),
    check: await input(title, "A command that must pass afterwards; the agent repairs its failures. Leave it empty for none."),
  };
}

export async function askAttempts(title: string): Promise<number | undefined> {
  const validateInput = (text: string) => (/^\d*$/.test(text) ? undefined : "Type a number.");
  return Number(await input(title, "How many attempts at most? Leave it empty for the default.", { validateInput })) || undefined;
}

/** Makes a request, and again with the user's consent if the sidecar asks for that. */
export async function confirmingFullAccess<T>(request: (confirmFullAccess: boolean) => Thenable<T>): Promise<T> {
  try {
    return await request(false);
  } catch (error) {
    if (!isFault(error, "confirm-full-access")) throw error;
    await confirm("Run outside the sandbox?", capitalize(error.data.message), "Run with Full Access");
    return request(true);
  }
}
