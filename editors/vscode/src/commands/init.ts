// Proposing the scripts of a repository that has none.
import type { App } from "../app";
import { busy, nothing } from "../ui/messages";
import { capitalize, sentences } from "../ui/text";
import { editCommand } from "./settings";

/** Shows what could be written. Once it is saved, it goes through the ordinary review. */
export async function propose(app: App, repo: string): Promise<void> {
  const { files, notices } = await busy("Reading the project", app.sidecar.request("init", { repo }));
  const proposed = files.filter(({ state }) => state === "proposed");
  if (proposed.length === 0) {
    const own = { "Set a Command of Your Own": () => editCommand(app, repo, "setupScript") };
    nothing(sentences("There is nothing to propose", ...notices), own);
  }
  const form = {
    title: "Proposed Scripts",
    about: "You can edit them once they are saved. Nothing runs without your approval.",
    warnings: notices.map(capitalize),
    listings: proposed.map(({ path, display }) => ({ heading: path, text: display })),
    fields: {},
    submit: "Save and Review",
  };
  await app.forms.ask(form, () => app.sidecar.request("init", { repo, write: true }));
  await app.repos.reload();
  await app.reviewer.pending({ repo });
}
