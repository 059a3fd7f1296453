// Small values that the browser keeps across reloads: drafts, and how far each chat has been read.

export const saved = (name) => JSON.parse(localStorage.getItem(name));

/** A null value is removed. */
export function save(name, value) {
  try {
    if (value === null) localStorage.removeItem(name);
    else localStorage.setItem(name, JSON.stringify(value));
  } catch (error) {
    if (error.name !== "QuotaExceededError") throw error; // a full store must not stop the typing
  }
}
