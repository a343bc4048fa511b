/* Microsoft::WRL::ComPtr, which owns one reference to a COM object. */
#ifndef NDKIT_WRL_CLIENT_H
#define NDKIT_WRL_CLIENT_H

#include "../windows.h"

#ifdef __cplusplus
#include <cstddef>
#include <type_traits>
#include <utility>

namespace Microsoft
{
namespace WRL
{

template <class T> class ComPtr
{
	template <class U>
	using IfConverts = typename std::enable_if<std::is_convertible<U *, T *>::value>::type;

public:
	typedef T InterfaceType;

	/* What & gives. As an output argument, it first releases what the pointer held. */
	class Address
	{
		ComPtr *owner;

	public:
		explicit Address(ComPtr *pointer) noexcept : owner(pointer)
		{
		}

		operator T **() const
		{
			return owner->ReleaseAndGetAddressOf();
		}

		operator void **() const
		{
			return reinterpret_cast<void **>(owner->ReleaseAndGetAddressOf());
		}

		operator ComPtr *() const
		{
			return owner;
		}

		T *operator*() const
		{
			return owner->Get();
		}

		friend void **IID_PPV_ARGS_Helper(Address output)
		{
			return output;
		}
	};

	ComPtr() noexcept = default;

	ComPtr(std::nullptr_t) noexcept
	{
	}

	template <class U, class = IfConverts<U>> ComPtr(U *other) noexcept : object(other)
	{
		if (object)
			object->AddRef();
	}

	ComPtr(const ComPtr &other) noexcept : ComPtr(other.Get())
	{
	}

	template <class U, class = IfConverts<U>>
	ComPtr(const ComPtr<U> &other) noexcept : ComPtr(other.Get())
	{
	}

	ComPtr(ComPtr &&other) noexcept : object(other.Detach())
	{
	}

	template <class U, class = IfConverts<U>>
	ComPtr(ComPtr<U> &&other) noexcept : object(other.Detach())
	{
	}

	~ComPtr()
	{
		Reset();
	}

	ComPtr &operator=(ComPtr other) noexcept
	{
		Swap(other);
		return *this;
	}

	T *Get() const noexcept
	{
		return object;
	}

	T *operator->() const noexcept
	{
		return object;
	}

	explicit operator bool() const noexcept
	{
		return object != nullptr;
	}

	Address operator&() noexcept
	{
		return Address(this);
	}

	T **GetAddressOf() noexcept
	{
		return &object;
	}

	T *const *GetAddressOf() const noexcept
	{
		return &object;
	}

	T **ReleaseAndGetAddressOf() noexcept
	{
		Reset();
		return &object;
	}

	/* Returns the references that remain. */
	ULONG Reset() noexcept
	{
		T *const held = Detach();

		return held ? held->Release() : 0;
	}

	void Attach(T *other) noexcept
	{
		Reset();
		object = other;
	}

	T *Detach() noexcept
	{
		T *const held = object;

		object = nullptr;
		return held;
	}

	void Swap(ComPtr &other) noexcept
	{
		std::swap(object, other.object);
	}

	HRESULT CopyTo(T **copy) const noexcept
	{
		*copy = ComPtr(*this).Detach();
		return S_OK;
	}

	HRESULT CopyTo(REFIID iid, void **copy) const noexcept
	{
		return object->QueryInterface(iid, copy);
	}

	/* `other` is the address of a ComPtr of another interface. */
	template <class Output> HRESULT As(Output other) const noexcept
	{
		return CopyTo(IID_PPV_ARGS(other));
	}

	HRESULT AsIID(REFIID iid, ComPtr<IUnknown> *other) const noexcept
	{
		return CopyTo(iid, reinterpret_cast<void **>(other->ReleaseAndGetAddressOf()));
	}

private:
	T *object = nullptr;
};

template <class T, class U> bool operator==(const ComPtr<T> &a, const ComPtr<U> &b) noexcept
{
	return a.Get() == b.Get();
}

template <class T, class U> bool operator!=(const ComPtr<T> &a, const ComPtr<U> &b) noexcept
{
	return a.Get() != b.Get();
}

template <class T> bool operator==(const ComPtr<T> &a, std::nullptr_t) noexcept
{
	return !a;
}

template <class T> bool operator!=(const ComPtr<T> &a, std::nullptr_t) noexcept
{
	return a.Get() != nullptr;
}

template <class T> bool operator==(std::nullptr_t, const ComPtr<T> &a) noexcept
{
	return !a;
}

template <class T> bool operator!=(std::nullptr_t, const ComPtr<T> &a) noexcept
{
	return a.Get() != nullptr;
}

}
}
#endif

#endif
