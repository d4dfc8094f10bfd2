/** The server that the pytest driver started. */
export const address = { host: "127.0.0.1", port: Number(process.env.SERVER_PORTS) };

/** Options for a suite that needs JSON and search. */
export const needsSearch = { skip: process.env.HAS_SEARCH === "no" };

export const range = (count) => [...Array(count).keys()];
