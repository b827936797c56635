import { validateHeaderName, validateHeaderValue } from "node:http";
import { type Place, UserError } from "../base/errors.js";
import type { UrlTarget } from "../mcp/client/target.js";

/** Checks an address and its headers. Neither is quoted in a message, since either may hold a secret. */
export function urlTarget(url: string, headers: Record<string, string>, place?: Place): UrlTarget {
  if (!/^https?:\/\//i.test(url) || !URL.canParse(url)) {
    throw new UserError(
      'A server\'s URL must look like "http://localhost:3000/mcp". A command goes in a list of words.',
      {
        place,
      },
    );
  }
  for (const [name, value] of Object.entries(headers)) {
    try {
      validateHeaderName(name);
      validateHeaderValue(name, value.trim());
    } catch {
      throw new UserError(`The header "${name}" holds a line break or another character that HTTP forbids.`, { place });
    }
  }
  return { url, headers };
}
