#pragma once

namespace rk {

class Engine;
class TlsSettings;

// Lets MIGRATE use TLS, for as long as the settings live.
void install_migrate_cipher(Engine& engine, const TlsSettings& settings);

}  // namespace rk
