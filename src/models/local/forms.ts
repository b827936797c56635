import type { View } from "../judge.js";
import type { Form } from "./form.js";
import { nativeForm } from "./native-form.js";
import { COMPACT_FORM, jsonForm, NAMES_FORM } from "./plain-forms.js";
import type { ChatTemplate } from "./template.js";

export interface Forms extends Record<View, Form> {
  /** For writing calls: the model's own format if its arguments are JSON, which is what the grammar holds to a schema. */
  call: Form;
  defaultView: View;
}

export function chooseForms(template: ChatTemplate): Forms {
  const native = nativeForm(template);
  const json = jsonForm(template);
  return {
    full: native ?? json,
    compact: COMPACT_FORM,
    names: NAMES_FORM,
    call: native?.takesJson ? native : json,
    defaultView: native ? "full" : "compact",
  };
}
