// The server's token. A cookie would go to every port of the host, so it is kept in the origin's own storage.

const KEY = `flopwatch token ${location.pathname}`; // One proxy may front several servers.
let unstored: string | undefined; // Where the browser's settings forbid storage.

export function keptToken(): string | undefined {
  try {
    return unstored ?? localStorage.getItem(KEY) ?? undefined;
  } catch {
    return undefined;
  }
}

export function keepToken(token: string): void {
  try {
    localStorage.setItem(KEY, token);
  } catch {
    unstored = token;
  }
}

export interface Linked {
  token: string;
  addressWithout: string;
}

// People paste a token into the address as it is, so an "&" or "#" may end it or belong to it. The likeliest is first.
export function linkedTokens(): Linked[] {
  const { href } = location;
  const mark = /[?#&]token=/.exec(href);
  if (!mark) return [];
  const rest = href.slice(mark.index + mark[0].length);
  return [...rest.matchAll(/[&#]|$/g)].map(({ index, 0: end }) => ({
    token: rest.slice(0, index),
    addressWithout:
      href.slice(0, mark.index) + (end === "&" ? mark[0].charAt(0) : end) + rest.slice(index + 1),
  }));
}
