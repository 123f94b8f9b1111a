import { after, before, test } from "node:test";
import { Machine } from "./machine.mjs";

/** A machine for the tests of one file. */
export function useMachine() {
  const machine = new Machine();
  before(() => machine.start());
  after(() => machine.stop());
  return machine;
}

/** A test of several steps in one window. A failed step leaves a screenshot and ends the story. */
export function story(title, open, tell) {
  test(title, async (t) => {
    const window = await open();
    t.after(() => window.close());
    await tell(window, async (name, run) => {
      let passed = false;
      await t.test(name, async () => {
        await run();
        passed = true;
      });
      if (passed) return;
      await window.capture(`failed ${name}`);
      throw new Error(`stopped after "${name}"`);
    });
  });
}
