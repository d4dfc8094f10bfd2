import { el, fill } from "../lib/dom.js";
import { forgetPassword, logIn, rememberPassword } from "../lib/server.js";
import { field, form, heading, problem } from "../lib/widgets.js";

export function signIn(enter) {
  const user = el("input", { name: "user", value: "default", autocomplete: "username", spellcheck: false });
  const password = el("input", {
    name: "password",
    type: "password",
    autocomplete: "current-password",
    autofocus: true,
  });
  const status = el("div.status");

  async function submit() {
    rememberPassword(user.value, password.value);
    try {
      await logIn();
      enter();
    } catch (error) {
      forgetPassword();
      const wrong = new Error("The user or the password is wrong, or the user is turned off.");
      fill(status, problem(error.code === "WRONGPASS" ? wrong : error));
      password.select();
    }
  }

  return form(
    ".card.sign-in",
    submit,
    heading("Sign in", "Use the same user and password as on the Redis port."),
    field("User", user),
    field("Password", password),
    status,
    el("button.primary", "Sign in"),
  );
}
