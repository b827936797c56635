// npm run bench:spool -- [streaming] [false-alarms]
import { runParts } from "../serve/parts.js";
import { falseAlarms } from "./false-alarms.js";
import { streaming } from "./streaming.js";

await runParts({ streaming, "false-alarms": falseAlarms });
