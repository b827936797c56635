/** Where in a user's file something is. */
export interface Place {
  file: string;
  line?: number;
}

export function formatPlace(place: Place): string {
  return place.line === undefined ? place.file : `${place.file}:${place.line}`;
}

/** A mistake that the user can mend. It is shown as one message, which names the remedy, with no stack trace. */
export class UserError extends Error {
  override name = "UserError";
  readonly place?: Place;

  constructor(message: string, options: { place?: Place; cause?: unknown } = {}) {
    super(options.place ? `${formatPlace(options.place)}: ${message}` : message, { cause: options.cause });
    this.place = options.place;
  }
}

/** Thrown by a tool when a guard says no. The call's outcome is `refused`, and the model reads the message. */
export class Refusal extends Error {
  override name = "Refusal";
}

// By name, because a provider module may have been installed with its own copy of this package.
export function isUserError(error: unknown): error is UserError {
  return error instanceof Error && error.name === "UserError";
}

export function isRefusal(error: unknown): error is Refusal {
  return error instanceof Error && error.name === "Refusal";
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** The `code` of a system error, such as `ENOENT`. */
export function codeOf(error: unknown): string | undefined {
  return (error as NodeJS.ErrnoException | undefined)?.code;
}
