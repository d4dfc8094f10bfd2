import { login } from "./server.js";
import { field, select } from "./widgets.js";

// A choice of database, where there is more than one.
export function databaseField(db, onchange) {
  if (login.databases === 1) return null;
  const numbers = Array.from({ length: login.databases }, (_, number) => [number, String(number)]);
  return field(
    "Database",
    select(numbers, db, (number) => onchange(Number(number))),
  );
}
