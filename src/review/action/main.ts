// What the steps of action.yml run.

import { isUserError } from "../../catalog/errors.js";
import { comment } from "./comment.js";
import { review } from "./review.js";
import { annotate, withCommandsOff } from "./workflow.js";

try {
  await (process.argv[2] === "comment" ? comment() : withCommandsOff(review));
} catch (error) {
  if (!isUserError(error)) throw error;
  annotate("error", error.message);
  process.exitCode = 2;
}
