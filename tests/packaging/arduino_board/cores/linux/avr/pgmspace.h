#pragma once

// Arduino's WString.h includes this, and uses none of it outside its macros.
