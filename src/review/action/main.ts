// What the steps of action.yml run.

import { isUserError } from "../../base/errors.js";
import { annotate, withCommandsOff } from "./workflow.js";

try {
  if (process.argv[2] === "comment") await (await import("./comment.js")).comment();
  else if (process.argv[2] === "models") await (await import("./models.js")).prepareModels();
  else if (process.argv[2] === "runtime") (await import("./models.js")).sayIfRuntimeIsNeeded();
  else await withCommandsOff((await import("./review.js")).review);
} catch (error) {
  if (!isUserError(error)) throw error;
  annotate("error", error.message);
  process.exitCode = 2;
}
