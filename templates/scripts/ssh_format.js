// A passkey's key and signature in OpenSSH's formats: see its PROTOCOL.sshsig and PROTOCOL.u2f. Bytes are plain arrays.
const KEY_TYPE = "sk-ecdsa-sha2-nistp256@openssh.com";

const arrayOf = buffer => [...new Uint8Array(buffer)];
const utf8 = text => [...new TextEncoder().encode(text)];
const base64 = bytes => btoa(String.fromCharCode(...bytes));
const hashOf = async (algorithm, bytes) => arrayOf(await crypto.subtle.digest(algorithm, Uint8Array.from(bytes)));
const uint32 = number => [24, 16, 8, 0].map(shift => (number >>> shift) & 255);

function sshStrings(...values) {
  return values.map(value => (typeof value === "string" ? utf8(value) : value)).flatMap(bytes => [...uint32(bytes.length), ...bytes]);
}

const keyBlob = point => sshStrings(KEY_TYPE, "nistp256", point, location.hostname);
const publicKeyText = point => `${KEY_TYPE} ${base64(keyBlob(point))}`;

async function dataToSign(namespace, text) {
  return [...utf8("SSHSIG"), ...sshStrings(namespace, "", "sha512", await hashOf("SHA-512", utf8(text)))];
}

// OpenSSH does not parse the client data, and requires it to begin with exactly this.
function suitsOpenSsh(challenge, clientData) {
  const encoded = base64(challenge).replaceAll("+", "-").replaceAll("/", "_").replaceAll("=", "");
  const start = utf8(`{"type":"webauthn.get","challenge":"${encoded}","origin":"${location.origin}"`);
  return start.every((byte, at) => byte === clientData[at]);
}

function armouredSignature(namespace, point, { r, s, authenticatorData, clientData }) {
  const [flagsAndCounter, extensions] = [authenticatorData.slice(32, 37), authenticatorData.slice(37)];
  const signature = [
    ...sshStrings(`webauthn-${KEY_TYPE}`, sshStrings(r, s)),
    ...flagsAndCounter,
    ...sshStrings(location.origin, clientData, extensions),
  ];
  const blob = [...utf8("SSHSIG"), ...uint32(1), ...sshStrings(keyBlob(point), namespace, "", "sha512", signature)];
  return ["-----BEGIN SSH SIGNATURE-----", ...base64(blob).match(/.{1,70}/g), "-----END SSH SIGNATURE-----", ""].join("\n");
}
