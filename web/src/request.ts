// One request to the server, and what its reply means when a proxy may have answered in the server's place.

import { capitalised } from "./format";
import { keepToken, keptToken, linkedTokens } from "./token";

export interface Reply<Data> {
  data?: Data;
  error?: string;
  retrySeconds?: number; // Given when the trouble may pass.
  isRefused?: boolean; // The server itself said no.
}

const RETRY_SECONDS = 2,
  RETRY_OF_FAULT_SECONDS = 30;

const passing = (error: string, retrySeconds = RETRY_SECONDS): Reply<never> => ({ error, retrySeconds });

function refusal(why: string, { status, headers }: Response): Reply<never> {
  const sentence = capitalised(why) + (/[.?]$/.test(why) ? "" : ".");
  const asked = Number(headers.get("Retry-After"));
  if (asked > 0) return passing(sentence, asked);
  if (status === 500) return passing(sentence, RETRY_OF_FAULT_SECONDS);
  return status === 401 || status > 500 ? passing(sentence) : { error: sentence };
}

// A proxy asks for a new sign-in by a redirect, a refusal, or its form in place of the answer.
function replyOfProxy({ type, ok, status }: Response): Reply<never> {
  return type === "opaqueredirect" || ok || [401, 403, 407].includes(status)
    ? passing("Your sign-in has expired. Sign in again in another tab, or reload this one.")
    : passing("The server does not answer its proxy. It may be restarting.");
}

async function send<Data>(
  url: string,
  token: string | undefined,
  signal?: AbortSignal,
): Promise<Reply<Data>> {
  try {
    const response = await fetch(url, {
      // Not Authorization, which a proxy may need for its own sign-in.
      headers: token ? { "Flopwatch-Token": token } : {},
      redirect: "manual", // Or the token would follow it.
      signal,
    });
    if (!response.headers.get("Content-Type")?.includes("json")) return replyOfProxy(response);
    const body = await response.json();
    if (response.ok) return { data: body };
    return typeof body?.error === "string"
      ? { ...refusal(body.error, response), isRefused: true }
      : replyOfProxy(response);
  } catch {
    return passing("The server does not answer. Is flopwatch serve still running, and the ssh tunnel open?");
  }
}

// A link works once, so one dropped connection must not lose it.
async function openLink(token: string, tries = 4): Promise<Reply<{ token: string }>> {
  const reply = await send<{ token: string }>("sign-in", token);
  if (reply.data || reply.isRefused || tries <= 1) return reply;
  await new Promise((resolve) => setTimeout(resolve, RETRY_SECONDS * 1000));
  return openLink(token, tries - 1);
}

let whyLinkFailed: string | undefined;

// Swaps a link's token for one to keep, and takes it out of the address. An old link leaves a good token in place.
export async function signIn(): Promise<void> {
  const linked = linkedTokens();
  for (const { token, addressWithout } of linked) {
    const { data, error } = await openLink(token);
    whyLinkFailed = error;
    if (!data) continue;
    keepToken(data.token);
    return history.replaceState(null, "", addressWithout);
  }
  if (linked[0]) history.replaceState(null, "", linked[0].addressWithout);
}

export async function ask<Data>(url: string, signal: AbortSignal): Promise<Reply<Data>> {
  const reply = await send<Data>(url, keptToken(), signal);
  if (reply.retrySeconds)
    return { ...reply, error: `${whyLinkFailed ?? reply.error} This page will try again by itself.` };
  whyLinkFailed = undefined;
  return reply;
}
