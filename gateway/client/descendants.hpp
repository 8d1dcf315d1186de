#pragma once

namespace edgestate::client {

/// Sends the signal to this process's children, to theirs, and so on.
void signal_descendants(int signal);

}  // namespace edgestate::client
