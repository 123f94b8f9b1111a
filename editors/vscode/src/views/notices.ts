// A session's notices as one notification, from which the files that they name can be opened.
import { basename } from "node:path";
import { type Buttons, invoke, ref } from "../offers";
import type { Session } from "../protocol";
import { tell } from "../ui/messages";
import { sentences } from "../ui/text";

export function tellNotices(session: Session, notices: string[], subject = session.name): void {
  const text = sentences(...notices);
  const buttons: Buttons = {};
  for (const [path] of text.matchAll(/\.tyba\/\w+\.(sh|toml)\b/g)) {
    buttons[`Open ${basename(path)}`] = () => invoke("editScript", { ...ref(session), argument: path });
  }
  tell("Information", `${subject} · ${text}`, buttons);
}
