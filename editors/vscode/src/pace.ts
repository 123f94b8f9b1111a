import { setTimeout } from "node:timers/promises";
import { reported } from "./ui/messages";

/** Turns a burst of calls into one run now and one more after a pause, never two at once. */
export function paced(pauseMs: number, work: () => unknown): () => void {
  let wanted = false;
  let running = false;
  const drain = async () => {
    running = true;
    while (wanted) {
      wanted = false;
      await reported(work);
      await setTimeout(pauseMs);
    }
    running = false;
  };
  return () => {
    wanted = true;
    if (!running) void drain();
  };
}
