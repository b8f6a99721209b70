// The host's IBackendInternal.hpp includes this file and needs nothing from it.
#pragma once
