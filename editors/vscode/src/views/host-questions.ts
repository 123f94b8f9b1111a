// Asks the user about each host that a session is waiting to reach.
import type * as vscode from "vscode";
import type { NetworkChoice, NetworkRequest } from "../protocol";
import type { Repos } from "../repos";
import type { Sidecar } from "../sidecar";
import { confirmQuietly, tell } from "../ui/messages";

export function askAboutHosts(sidecar: Sidecar, repos: Repos): vscode.Disposable {
  return repos.onTransition(({ before, after }) => {
    const isNew = ({ pattern }: NetworkRequest) => !before?.network?.some((earlier) => earlier.pattern === pattern);
    const waiting = (after.network ?? []).filter((request) => request.verdict === "waiting" && isNew(request));
    for (const { question, pattern, choices = [] } of waiting) {
      if (!question || !pattern) continue;
      const buttons = choices.map(
        (choice) => [choice.label, () => answerHost(sidecar, after.repo, pattern, choice, after.id)] as const,
      );
      tell("Warning", question, Object.fromEntries(buttons));
    }
  });
}

export async function answerHost(
  sidecar: Sidecar,
  repo: string,
  host: string,
  { allow, scope }: NetworkChoice,
  session?: string,
): Promise<void> {
  const rule = await sidecar.request(allow ? "allowHost" : "denyHost", { repo, host, session, scope });
  confirmQuietly(`${allow ? "Allowed" : "Denied"} ${rule.host}`);
}
