// What the code of every message reads, to be precompiled.
#include "google/protobuf/generated_message_reflection.h"
#include "google/protobuf/map_field_inl.h"
#include "google/protobuf/message.h"
#include "google/protobuf/reflection_ops.h"
#include "google/protobuf/wire_format.h"
